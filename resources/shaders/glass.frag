void main() {
    float streak = abs(fract((local.x + local.y * 0.7) / 1.9) - 0.5);
    float opacity = 0.24 + 0.13 * step(streak, 0.07) + 0.1 * local.y / half_size.y;
    pixel = vec4(faded(paint.rgb * (1.0 - 0.35 * night)).rgb, opacity * (1.0 - 0.45 * night));
}
