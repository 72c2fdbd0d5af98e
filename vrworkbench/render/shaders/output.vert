// One corner of a triangle of an output's warp mesh; see display/warp.py.
struct Corner {
    vec4 position;
    vec4 place_and_brightness;
};
layout(std430, binding = 7) readonly buffer Mesh { Corner corners[]; };

out vec3 place_and_brightness;

void main() {
    gl_Position = corners[gl_VertexID].position;
    place_and_brightness = corners[gl_VertexID].place_and_brightness.xyz;
}
