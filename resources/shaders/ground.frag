// The soft shadow that the building stands in.
in vec2 offset;

uniform vec3 half_size;
uniform float night;

out vec4 pixel;

void main() {
    float outside = length(max(abs(offset) - half_size.xz, 0.0));
    float cover = 1.0 - smoothstep(-0.5, 1.6, outside);
    pixel = vec4(vec3(0.3, 0.22, 0.16) * (1.0 - night), cover * cover * (0.42 + 0.3 * night));
}
