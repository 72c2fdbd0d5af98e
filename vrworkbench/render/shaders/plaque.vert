// One corner of a line of text that lies in the world. See plaques.py.
struct Line {
    vec4 corner, across, up, in_atlas, color;
};
layout(std430, binding = 6) readonly buffer Lines { Line lines[]; };
layout(std140, row_major, binding = 0) uniform View { mat4 clip_from_world; };

out vec2 place;
flat out vec3 color;

const float LIFT = 0.001;  // of the way to the eye, in depth alone, to clear the surface that it lies on

void main() {
    Line line = lines[gl_InstanceID];
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = clip_from_world * (line.corner + corner.x * line.across + corner.y * line.up);
    gl_Position.z /= 1.0 - LIFT;
    gl_ClipDistance[0] = 1.0;
    place = line.in_atlas.xy + vec2(corner.x, 1.0 - corner.y) * line.in_atlas.zw;
    color = line.color.rgb;
}
