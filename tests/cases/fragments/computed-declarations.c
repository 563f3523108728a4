int w = 7, h = 4;
int area = w * h;
float ratio = (float)w / h + bias;
