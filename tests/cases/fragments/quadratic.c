d = b*b - 4*a*c;
y1 = (-b + sqrt(fabs(d))) / (2*a);
y0 = (-b - sqrt(fabs(d))) / (2*a);
