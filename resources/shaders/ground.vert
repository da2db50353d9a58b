layout(location = 0) in vec3 corner;

uniform mat4 view;
uniform vec3 middle, half_size;

out vec2 offset;

void main() {
    offset = corner.xz * (half_size.xz + 1.6);
    gl_Position = view * vec4(middle + vec3(offset.x, 0.0, offset.y), 1.0);
}
