for (i = 0; i < n; i++) {
    body[i].position.x += body[i].velocity.x * dt;
    body[i].position.y += body[i].velocity.y * dt;
}
