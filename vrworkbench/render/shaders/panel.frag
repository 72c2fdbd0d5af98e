in vec2 place;

layout(binding = 2) uniform sampler2D panel;

out vec4 pixel;

void main() {
    pixel = texelFetch(panel, ivec2(place * textureSize(panel, 0)), 0);
}
