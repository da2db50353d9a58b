uniform sampler2D writing;

void main() {
    vec2 at = local.xy / half_size.xy * vec2(0.5, -0.5) + 0.5;
    pixel = faded(texture(writing, at, -0.5).rgb * mix(vec3(1.0), vec3(0.84, 0.8, 0.75), night));
}
