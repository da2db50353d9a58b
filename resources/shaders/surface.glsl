// Put in front of every fragment shader that follows parts.vert.
in vec3 position;
in vec3 normal;
in vec3 local;
flat in vec3 half_size;
flat in vec4 paint;
flat in int finish;

uniform vec3 to_sun, sun, sky, bounce;
uniform vec4 fade;
uniform float night;

out vec4 pixel;

float noise(vec2 cell) {
    vec3 p = fract(cell.xyx * vec3(0.1031, 0.1130, 0.0973));
    p += dot(p, p.yzx + 33.33);
    return fract((p.x + p.y) * p.z);
}

vec3 ambient(vec3 n) {
    return mix(bounce, sky, n.y * 0.5 + 0.5) * (1.0 + 0.07 * n.x);
}

// Colours are stored as shown, so light is applied through a gamma of two.
vec3 lit(vec3 colour, vec3 light) {
    return mix(colour * sqrt(light), colour, paint.a);
}

vec4 faded(vec3 colour) {
    return vec4(mix(colour, fade.rgb, fade.a), 1.0);
}
