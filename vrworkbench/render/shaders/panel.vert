layout(location = 0) uniform vec4 rectangle;  // left, bottom, width and height, as shares of the view

out vec2 place;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    place = vec2(corner.x, 1.0 - corner.y);
    gl_Position = vec4((rectangle.xy + corner * rectangle.zw) * 2.0 - 1.0, 0.5, 1.0);
}
