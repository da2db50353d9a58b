// Drawn every frame, so it reads no textures.
uniform vec3 eye;
uniform float boost;

void main() {
    vec3 n = normalize(normal);
    float rim = 1.0 - max(dot(n, eye), 0.0);
    vec3 daylight = ambient(n) + sun * max(dot(n, to_sun) * 0.8 + 0.2, 0.0);
    vec3 light = daylight * boost * mix(vec3(1.0), vec3(1.12, 1.12, 0.72), night);
    float near_floor = 0.62 + 0.38 * smoothstep(0.1, 0.95, position.y);
    pixel = faded(lit(paint.rgb, light * near_floor * (1.06 - 0.3 * rim * rim)));
}
