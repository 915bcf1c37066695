vim.opt.runtimepath:append(vim.env.PROJECT .. '/editors/nvim')
require('aictx').setup({ cmd = vim.env.AICTX })
vim.lsp.config('ty', { cmd = { 'ty', 'server' }, filetypes = { 'python' }, root_markers = { '.git' } })
vim.lsp.enable('ty')
