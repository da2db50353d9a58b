layout(location = 0) in vec3 corner;
layout(location = 2) in vec4 at_radius;
layout(location = 3) in vec4 colour_opacity;
layout(location = 4) in vec4 ring_width;

uniform mat4 view;

out vec2 offset;
flat out vec4 paint;
flat out float ring;

void main() {
    offset = corner.xz;
    paint = colour_opacity;
    ring = ring_width.x;
    gl_Position = view * vec4(at_radius.xyz + corner * at_radius.w, 1.0);
}
