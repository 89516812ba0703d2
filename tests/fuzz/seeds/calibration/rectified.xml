<?xml version="1.0"?>
<opencv_storage>
<M1 type_id="opencv-matrix"><rows>3</rows><cols>3</cols><dt>d</dt><data>800. 0. 320. 0. 800. 240. 0. 0. 1.</data></M1>
<D1>0 0 0 0 0</D1><M2>800 800 320 240</M2><D2>0 0 0 0 0</D2>
<R1>1 0 0 0 1 0 0 0 1</R1><R2>1 0 0 0 1 0 0 0 1</R2>
<P1>800 0 320 0 0 800 240 0 0 0 1 0</P1><P2>800 0 320 -80 0 800 240 0 0 0 1 0</P2>
</opencv_storage>
