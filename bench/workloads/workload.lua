-- Calls, arithmetic, tables, strings, objects, coroutines, errors, the compiler and the collector, in like measure.

local seed = 42
local function random(limit)
  seed = (seed * 1103515245 + 12345) & 0x7fffffff
  return (seed >> 8) % limit + 1
end

local parts = {}
local function part(name, run) parts[#parts + 1] = { name = name, run = run } end

part("calls", function()
  local function choose(n, k) return (k == 0 or k == n) and 1 or choose(n - 1, k - 1) + choose(n - 1, k) end
  return choose(19, 9)
end)

part("floats", function()
  local inside = 0
  for row = 0, 79 do
    for column = 0, 79 do
      local re, im, x, y, steps = column / 32 - 2, row / 40 - 1, 0.0, 0.0, 0
      while steps < 80 and x * x + y * y < 4 do x, y, steps = x * x - y * y + re, 2 * x * y + im, steps + 1 end
      inside = inside + math.sqrt(steps)
    end
  end
  return string.format("%.6f", inside)
end)

part("arrays", function()
  local composite, count, numbers = {}, 0, {}
  for n = 2, 100000 do
    if not composite[n] then
      count = count + 1
      for multiple = n * n, 100000, n do composite[multiple] = true end
    end
  end
  for index = 1, 8000 do numbers[index] = random(1000000) end
  table.sort(numbers, function(a, b) return a > b end)
  return count .. " " .. numbers[4000]
end)

part("strings", function()
  local words, counts, distinct = {}, {}, 0
  for index = 1, 12000 do words[index] = ("%s%x"):format(string.char(96 + random(26)):rep(random(3)), random(99)) end
  local text = table.concat(words, " ")
  for word in text:gmatch("%w+") do counts[word] = (counts[word] or 0) + 1 end
  for _ in pairs(counts) do distinct = distinct + 1 end
  local changed, changes = text:gsub("(%a+)(%d)", "%2%1")
  return distinct .. " " .. changes .. " " .. string.unpack("<i4", changed:upper():reverse())
end)

part("trees", function()
  local function grow(depth) return depth == 0 and {} or { grow(depth - 1), grow(depth - 1) } end
  local function size(tree) return tree[1] and 1 + size(tree[1]) + size(tree[2]) or 1 end
  local nodes = 0
  for _ = 1, 20 do nodes = nodes + size(grow(10)) end
  return nodes
end)

part("objects", function()
  local Vector = {}
  Vector.__index = Vector
  local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
  function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y) end
  function Vector:dot(other) return self.x * other.x + self.y * other.y end
  local position, sum = vector(0, 0), 0
  for step = 1, 20000 do
    position = position + vector(step % 7 - 3, step % 5 - 2)
    sum = sum + position:dot(position)
  end
  return sum
end)

part("control", function()
  local sum = 0
  for value in coroutine.wrap(function() for n = 1, 30000 do coroutine.yield(n) end end) do
    local succeeded, result = pcall(function(...) return value % 5 > 0 and select("#", ...) or error(value) end, 1, 2)
    sum = sum + (succeeded and result or -result)
  end
  return sum
end)

part("compiler", function()
  local sum = 0
  for n = 1, 1000 do
    local source = ("local t = {a = %d, 'x'} for i = 1, 3 do if i %% 2 == 1 then t.a = t.a * %d + #t[1] end end return t.a")
    sum = sum + load(source:format(n, random(9)))()
  end
  return sum
end)

for _ = 1, 3 * tonumber((...)) do
  for _, each in ipairs(parts) do print(each.name, each.run()) end
end
