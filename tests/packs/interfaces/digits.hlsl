// Looks each value up in a texture, through a separate sampler.
[[vk::binding(0, 0)]] StructuredBuffer<int> source;
[[vk::binding(1, 0)]] RWStructuredBuffer<int> result;
[[vk::binding(0, 1)]] Texture2D<float> digits;
[[vk::binding(1, 1)]] SamplerState wrapping;
[[vk::binding(2, 1)]] cbuffer Size { uint count; };

[numthreads(32, 1, 1)]
void main(uint3 thread : SV_DispatchThreadID) {
  if (thread.x >= count) return;
  result[thread.x] = int(255 * digits.SampleLevel(wrapping, float2((source[thread.x] + 0.5) / 16, 0.5), 0) + 0.5);
}
