% The MEX function against Canny written out in Octave.
1;

function edges = plain_canny(image, low, high)
  padded = double(image([1, 1:end, end], [1, 1:end, end], :));
  x = convn(padded, [1; 2; 1] * [1, 0, -1], 'valid');
  y = convn(padded, [1; 0; -1] * [1, 2, 1], 'valid');
  [m, channel] = max(abs(x) + abs(y), [], 3);
  strongest = reshape(1:numel(m), size(m)) + (channel - 1) * numel(m);
  x = x(strongest);
  y = y(strongest);
  around = zeros(size(m) + 2);
  around(2:end - 1, 2:end - 1) = m;
  at = @(down, right) around((2:end - 1) + down, (2:end - 1) + right);
  across = abs(y) < tan(pi / 8) * abs(x);
  upright = abs(x) < tan(pi / 8) * abs(y);
  diagonal = ~across & ~upright;
  peaks = across & m > at(0, -1) & m >= at(0, 1) | upright & m > at(-1, 0) & m >= at(1, 0) ...
          | diagonal & x .* y > 0 & m > at(-1, -1) & m > at(1, 1) | diagonal & x .* y < 0 & m > at(-1, 1) & m > at(1, -1);
  edges = peaks & m > high;
  do
    before = edges;
    edges = peaks & m > low & conv2(double(edges), ones(3), 'same') > 0;
  until isequal(edges, before)
end

rand('seed', 1);
scene = @(channels) uint8(convn(255 * rand(74, 105, channels), ones(5) / 25, 'valid'));
grey = scene(1);
colour = scene(3);

assert(nnz(plain_canny(grey, 40, 120)) > 500);
assert(saccade_canny(grey, 40, 120), plain_canny(grey, 40, 120));
assert(saccade_canny(colour), plain_canny(colour, 50, 150));
assert(saccade_canny(cat(4, colour, 255 - fliplr(colour))), cat(4, plain_canny(colour, 50, 150), plain_canny(fliplr(colour), 50, 150)));
assert(saccade_canny(grey', 10, 30, 2), saccade_canny(grey, 10, 30, 2)');
assert(nnz(saccade_canny(grey, 40, 120, 2)) < nnz(saccade_canny(grey, 40, 120)) / 4);
assert(size(saccade_canny(zeros(0, 5, 'uint8'))), [0, 5]);

fail('saccade_canny(double(grey))', 'uint8');
fail('saccade_canny(cat(3, grey, grey))', 'channels');
fail('saccade_canny(grey, [1, 2])', 'low must be one');
fail('saccade_canny(grey, 50, 150, -1)', 'sigma');
fail('saccade_canny()', 'usage');
