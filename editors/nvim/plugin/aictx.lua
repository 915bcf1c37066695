--- Sets the plugin up with its defaults, unless the user's configuration has called `setup` by then.
local function set_up()
  if vim.fn.exists(':Aictx') ~= 2 then
    require('aictx').setup()
  end
end

if vim.v.vim_did_enter == 1 then
  -- A manager that loads the plugin late calls `setup` right after this file.
  vim.schedule(set_up)
else
  vim.api.nvim_create_autocmd('VimEnter', { once = true, nested = true, callback = set_up })
end
