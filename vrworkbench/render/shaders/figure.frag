// Matte cloth and skin, in the light of instance.frag.
in vec3 to_eye;
in vec3 world_normal;
in vec3 light_position;
in vec3 color;
in vec3 place_on_texture;
in vec3 from_head;

layout(location = 3) uniform vec3 to_light;
layout(binding = 0) uniform sampler2DShadow shadow_test;
layout(binding = TEXTURES_BINDING) uniform sampler2DArray textures;

out vec4 pixel;

void main() {
    vec4 painted = place_on_texture.z < -0.5 ? vec4(1.0) : texture(textures, place_on_texture);
    if (painted.a < 0.4 || dot(from_head, from_head) < 1.0) discard;
    // Hair and cloth are single sheets, seen from both sides.
    vec3 normal = world_normal * inversesqrt(dot(world_normal, world_normal) + 1e-12);
    float toward = dot(normal, normalize(to_eye));
    normal *= toward < -0.35 ? -1.0 : 1.0;
    float facing = dot(normal, to_light), lit = 1.0;
    vec2 from_middle = abs(light_position.xy - 0.5);
    if (facing > 0.01 && max(from_middle.x, from_middle.y) < 0.495) {
        const vec3 A = vec3(1.3, 0.55, 0.0) / SHADOW_SIZE, B = vec3(-0.55, 1.3, 0.0) / SHADOW_SIZE;
        vec3 at = vec3(light_position.xy, max(light_position.z, 0.0));
        lit = 0.25 * (textureLod(shadow_test, at + A, 0.0) + textureLod(shadow_test, at - A, 0.0)
                    + textureLod(shadow_test, at + B, 0.0) + textureLod(shadow_test, at - B, 0.0));
    }
    float matte = 0.3 + 0.1 * normal.z + 0.06 * normal.x + 0.2 * abs(toward) + 0.6 * lit * max(facing, 0.0);
    vec3 encoded = color * painted.rgb;
    pixel = vec4(encoded * sqrt(min(matte, 1.0)), 1.0);
}
