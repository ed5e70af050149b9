-- The mod's files in the user folder, which a player may have edited.
local M = {}

-- Returns the file's table, an empty one if there is no file, or nil if it is damaged.
function M.read(path)
  -- Windows writes a byte order mark or UTF-16, which the game's parser does not know. Our keys
  -- and the game's names for vehicles are ASCII.
  local text = (readFile(path) or ""):gsub("^[\128-\255]+", ""):gsub("%z", "")
  if not text:find("%S") then return {} end
  local values = jsonDecode(text, path)
  return type(values) == "table" and values or nil
end

return M
