uniform float clock;

// Lines of text that scroll while the monitor is lit.
vec3 screen() {
    vec2 at = local.xy / half_size.xy * -0.5 + 0.5;
    float line = at.y * 6.0 + clock * 1.2;
    float seed = floor(position.x - local.x + 0.5);
    float indent = 0.08 + 0.1 * floor(3.0 * noise(vec2(floor(line), seed)));
    float end = indent + 0.2 + 0.42 * noise(vec2(seed, floor(line)));
    float text = step(indent, at.x) * step(at.x, end) * step(0.5, fract(line));
    return mix(vec3(0.13, 0.135, 0.165), mix(paint.rgb * 0.62, mix(paint.rgb, vec3(1.0), 0.6), text), paint.a);
}

void main() {
    vec3 n = normalize(normal);
    pixel = faded(finish == SCREEN ? screen() : lit(paint.rgb, ambient(n) + sun * max(dot(n, to_sun), 0.0)));
}
