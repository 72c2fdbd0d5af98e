// One vertex of a skinned character. figures.py fills the columns and the bones.
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 own_color;  // its alpha is how far the wearer's colour shows
layout(location = 3) in vec3 mapping;
layout(location = 4) in ivec4 followed;
layout(location = 5) in vec4 weights;

layout(std140, row_major, binding = 0) uniform View {
    mat4 clip_from_world;
    vec4 size_and_flags;
    vec3 eye;
};
layout(std430, binding = BONES_BINDING) readonly buffer Bones { mat3x4 bones[]; };
layout(location = 0) uniform int first_bone;

#ifndef DEPTH_ONLY
layout(std140, row_major, binding = 1) uniform Light { mat4 light_from_world; };
layout(location = 1) uniform vec3 wearer;
layout(location = 2) uniform vec4 head;  // a ball, which is left out for an eye inside it

out vec3 to_eye;
out vec3 world_normal;
out vec3 light_position;
out vec3 color;
out vec3 place_on_texture;
out vec3 from_head;
#endif

void main() {
    mat3x4 bone = weights.x * bones[first_bone + followed.x] + weights.y * bones[first_bone + followed.y]
                + weights.z * bones[first_bone + followed.z] + weights.w * bones[first_bone + followed.w];
    vec3 world = vec4(position, 1.0) * bone;
    gl_Position = clip_from_world * vec4(world, 1.0);
    gl_ClipDistance[0] = 1.0;
#ifndef DEPTH_ONLY
    to_eye = eye - world;
    world_normal = vec4(normal, 0.0) * bone;
    world_normal /= max(length(world_normal), 1e-20);
    float texel = 2.0 / SHADOW_SIZE / length(vec3(light_from_world[0].x, light_from_world[1].x, light_from_world[2].x));
    light_position = (light_from_world * vec4(world + world_normal * 3.5 * texel, 1.0)).xyz;
    light_position.xy = light_position.xy * 0.5 + 0.5;
    color = mix(own_color.rgb, wearer, own_color.a);
    place_on_texture = mapping;
    from_head = distance(eye, head.xyz) < 2.0 * head.w ? (world - head.xyz) / (1.3 * head.w) : vec3(2.0);
#endif
}
