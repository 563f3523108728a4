for (t = 0; t < 1.0; t += dt) { v += a * dt; x += v * dt; }
