in vec2 place;
flat in vec3 color;

layout(binding = 2) uniform sampler2D atlas;

out vec4 pixel;

void main() {
    // Four samples from a finer level keep small letters sharper than the usual filter does.
    vec2 x = dFdx(place), y = dFdy(place);
    vec2 first = 0.125 * x + 0.375 * y, second = 0.375 * x - 0.125 * y;
    float ink = texture(atlas, place + first, -1.0).r + texture(atlas, place - first, -1.0).r
              + texture(atlas, place + second, -1.0).r + texture(atlas, place - second, -1.0).r;
    pixel = vec4(color, min(0.29 * ink, 1.0));
}
