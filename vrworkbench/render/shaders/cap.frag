flat in uint bit;

out vec4 pixel;

#ifdef MASK
// Each face flips its solid's bit, which so ends up set where the plane is inside the solid.
void main() {
    pixel = unpackUnorm4x8(bit);
}
#else
in float stripe;
flat in vec4 color;

#if MULTISAMPLED
layout(binding = 5) uniform sampler2DMS mask;
#define SAMPLES textureSamples(mask)
#else
layout(binding = 5) uniform sampler2D mask;
#define SAMPLES 1
#endif

void main() {
    float pixel_size = fwidth(stripe) + 1e-6;
    int covered = 0;
    for (int number = 0; number < SAMPLES; number++) {
        // Where solids overlap, the last and so the smallest is shown.
        uint inside = packUnorm4x8(texelFetch(mask, ivec2(gl_FragCoord.xy), number));
        covered |= int((inside & ~(bit - 1u)) == bit) << number;
    }
    if (covered == 0)
        discard;
    gl_SampleMask[0] = covered;
    // Lines a pixel or so wide, which fade before they crowd together.
    float line = clamp(1.2 - abs(fract(stripe) - 0.5) / pixel_size, 0.0, 1.0) * clamp(1.5 - 4.0 * pixel_size, 0.0, 1.0);
    bool dark = max(color.r, max(color.g, color.b)) < 0.3;
    pixel = vec4(mix(color.rgb, dark ? color.rgb + 0.3 : 0.55 * color.rgb, line), color.a);
}
#endif
