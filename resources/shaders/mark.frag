in vec2 offset;
flat in vec4 paint;
flat in float ring;

uniform vec4 fade;

out vec4 pixel;

void main() {
    float radius = length(offset);
    float band = smoothstep(1.0 - ring - 0.02, 1.0 - ring, radius) * (1.0 - smoothstep(0.98, 1.0, radius));
    float cover = ring > 0.0 ? band : 1.0 - smoothstep(0.1, 1.0, radius);
    pixel = vec4(paint.rgb, paint.a * cover * (1.0 - fade.a));
}
