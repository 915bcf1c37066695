; Prototypes are what a header offers. In other files they only repeat a definition below them.
(declaration declarator: (_) @declarator) @function
(field_declaration declarator: (_) @declarator) @function
