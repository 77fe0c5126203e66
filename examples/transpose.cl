// A transpose through local memory, with a required size.
#define TILE 16

__attribute__((reqd_work_group_size(TILE, TILE, 1))) kernel void
transpose(global float *Out, global const float *In, uint Width, uint Height) {
  local float Tile[TILE][TILE + 1];
  const uint Left = get_group_id(0) * get_local_size(0);
  const uint Top = get_group_id(1) * get_local_size(1);
  const uint X = get_local_id(0);
  const uint Y = get_local_id(1);
  Tile[Y][X] = In[(Top + Y) * Width + Left + X];
  barrier(CLK_LOCAL_MEM_FENCE);
  Out[(Left + Y) * Height + Top + X] = Tile[X][Y];
}
