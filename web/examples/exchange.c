/* Two points that pull on each other: each
   step, both sides need the other's place. */
float settle(float x, float y,
             float u, float v, float k)
{
    for (int step = 0; step < 32; step++) {
        float nx = x*k + u*0.25f - v*0.125f;
        float ny = y*k + v*0.25f + u*0.125f;
        float nu = u*k + x*0.25f - y*0.125f;
        float nv = v*k + y*0.25f + x*0.125f;
        x = nx;  y = ny;
        u = nu;  v = nv;
    }
    return x + y + u + v;
}
