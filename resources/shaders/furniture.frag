uniform sampler2DShadow shadows;
uniform sampler3D light_field;
uniform mat4 sun_view;
uniform vec3 field_origin, field_extent, lamps, horizon, zenith;
uniform float shadow_softness, shadow_taps, all_faceted;

float seam(float along, float width) {
    float blur = fwidth(along);
    return (1.0 - smoothstep(0.0, width + blur, 0.5 - abs(fract(along) - 0.5))) * width / (width + blur);
}

float planks() {
    float across = position.z / 0.3;
    float row = floor(across);
    float along = position.x / 2.1;
    float shift = noise(vec2(row, 3.0));
    float tone = noise(vec2(row, floor(along + shift)));
    return 0.955 + 0.075 * tone - 0.2 * seam(across, 0.04) - 0.16 * seam(along + shift, 0.006);
}

float rug() {
    vec2 inside = half_size.xz - abs(local.xz);
    float border = 1.0 - smoothstep(0.018, 0.03, abs(min(inside.x, inside.y) - 0.17));
    return 1.0 + 0.13 * border - 0.05 * seam(local.z / 0.16, 0.3);
}

float tiles() {
    vec2 cell = floor(local.xz / 0.4);
    return 1.03 - 0.13 * mod(cell.x + cell.y, 2.0);
}

vec3 outside() {
    float along = position.x + position.z, up = local.y / half_size.y * 0.5 + 0.5;
    vec3 colour = mix(horizon, zenith, up);
    float far = step(up, 0.25 + 0.35 * noise(vec2(floor(along / 0.23), 1.0)));
    float near = step(up, 0.08 + 0.34 * noise(vec2(floor(along / 0.37), 7.0)));
    colour = mix(colour, zenith * 0.93, max(far * 0.45, near * 0.95));
    vec2 room = vec2(along / 0.074, up / 0.06);
    vec2 within = step(0.45, fract(room));
    return mix(colour, vec3(1.0, 0.85, 0.55), night * near * within.x * within.y * step(0.68, noise(floor(room))));
}

float sunlight(vec3 n) {
    vec3 at = (sun_view * vec4(position + n * 0.06, 1.0)).xyz * 0.5 + 0.5;
    float sum = 0.0;
    vec2 spoke = vec2(shadow_softness, 0.0);
    for (float tap = 0.0; tap < shadow_taps; tap++) {
        sum += texture(shadows, at + vec3(spoke * sqrt(tap / shadow_taps), -0.001));
        spoke = mat2(-0.737, 0.675, -0.675, -0.737) * spoke;  // the golden angle spreads taps evenly
    }
    return sum / shadow_taps * max(dot(n, to_sun), 0.0);
}

void main() {
    vec3 facet = normalize(cross(dFdx(position), dFdy(position)));
    vec3 n = finish == FACETED || all_faceted > 0.0 ? facet : normalize(normal);
    vec3 colour = paint.rgb * (finish == PLANKS ? planks() : finish == RUG ? rug() : finish == TILES ? tiles() : 1.0);

    vec2 field = texture(light_field, (position + n * 0.24 - field_origin) / field_extent).rg;
    float open = 1.0 - 0.8 * smoothstep(0.04, 0.62, field.r);
    vec3 light = (ambient(n) + lamps * field.g * sqrt(field.g) * (0.85 + 0.15 * n.y)) * open + sun * sunlight(n) * (0.5 + 0.5 * open);
    pixel = faded(finish == WINDOW ? outside() : lit(colour, light));
}
