(function_declaration name: (identifier) @name type: (_) @signature) @function
(variable_declaration "const" . (identifier) @name [(struct_declaration) (union_declaration) (opaque_declaration)]) @struct
(variable_declaration "const" . (identifier) @name [(enum_declaration) (error_set_declaration)]) @enum
; An import, or a short name for something in `std`, defines nothing.
(source_file
  (variable_declaration "const" . (identifier) @name) @constant
  (#not-match? @constant "^[^=]*=\\s*(@import[(]|std([.]\\w+)+;)"))
(source_file (variable_declaration "var" . (identifier) @name) @variable)
(struct_declaration (variable_declaration "const" . (identifier) @name) @constant)
(test_declaration [(string) (identifier)] @name @signature) @test
(test_declaration "test" @name @signature . (block)) @test
