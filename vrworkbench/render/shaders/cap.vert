// A cut solid, twice over: with MASK its faces behind the plane, and without, a square of the plane about it.
// caps.py says what it keeps in which column.
layout(location = 0) in vec3 position;
layout(location = 4) in vec4 origin_and_bit;
layout(location = 5) in vec4 rotation;
layout(location = 6) in vec4 sphere;
layout(location = 7) in vec4 color_and_opacity;
layout(location = 8) in vec4 given_highlight;
layout(location = 9) in vec4 hatch_and_lift;  // angle, spacing, lift

layout(std140, row_major, binding = 0) uniform View {
    mat4 clip_from_world;
    vec4 size_and_flags;
    vec3 eye;
    vec4 section;
};

flat out uint bit;
#ifndef MASK
out float stripe;
flat out vec4 color;
#endif

vec3 placed(vec3 v) {
    return origin_and_bit.xyz + v + 2.0 * cross(rotation.xyz, cross(rotation.xyz, v) + rotation.w * v);
}

void main() {
    bit = 1u << uint(origin_and_bit.w);
#ifdef MASK
    vec4 world = vec4(placed(position), 1.0);
    gl_Position = clip_from_world * world;
    gl_ClipDistance[0] = dot(section, world) * (dot(section, vec4(eye, 1.0)) > 0.0 ? -1.0 : 1.0);
#else
    vec3 centre = placed(sphere.xyz), normal = section.xyz;
    vec3 across = normalize(cross(normal, abs(normal.z) < 0.9 ? vec3(0, 0, 1) : vec3(0, 1, 0)));
    vec3 up = cross(normal, across);
    vec2 corner = 1.01 * sphere.w * (2.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1) - 1.0);
    vec3 world = centre - dot(section, vec4(centre, 1.0)) * normal + corner.x * across + corner.y * up;
    gl_Position = clip_from_world * vec4(world, 1.0);
    gl_Position.z /= 1.0 - hatch_and_lift.z;
    gl_ClipDistance[0] = 1.0;
    stripe = dot(corner, vec2(cos(hatch_and_lift.x), sin(hatch_and_lift.x))) / hatch_and_lift.y;
    // A little darker than a lit face, so that the cut's edge shows.
    color = vec4(0.8 * mix(color_and_opacity.rgb, given_highlight.rgb, 0.5 * given_highlight.a), color_and_opacity.a);
#endif
}
