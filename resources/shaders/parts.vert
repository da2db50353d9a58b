layout(location = 0) in vec3 corner;
layout(location = 1) in vec3 direction;
layout(location = 2) in vec4 row_x;
layout(location = 3) in vec4 row_y;
layout(location = 4) in vec4 row_z;
layout(location = 5) in vec4 size_round;
layout(location = 6) in vec4 colour_glow;
layout(location = 7) in vec4 taper_finish_wall;

uniform mat4 view;
uniform vec3 walls_shown;  // for parts on no wall, on the north wall and on the west wall

out vec3 position;
out vec3 normal;
out vec3 local;
flat out vec3 half_size;
flat out vec4 paint;
flat out int finish;

void main() {
    half_size = size_round.xyz * 0.5;
    vec3 radius = min(vec3(size_round.w), half_size);
    local = corner * (half_size - radius) + direction * radius;
    float taper = taper_finish_wall.x;
    vec4 point = vec4(local, 1.0);
    point.xz *= mix(1.0, taper, local.y / size_round.y + 0.5);
    vec3 outwards = normalize(direction / radius);
    outwards.y += (1.0 - taper) * length(outwards.xz) * half_size.x / size_round.y;

    position = vec3(dot(row_x, point), dot(row_y, point), dot(row_z, point));
    normal = vec3(dot(row_x.xyz, outwards), dot(row_y.xyz, outwards), dot(row_z.xyz, outwards));
    paint = colour_glow;
    finish = int(taper_finish_wall.y);
    gl_Position = view * vec4(position * walls_shown[int(taper_finish_wall.z)], 1.0);
}
