; Shared by C and C++.
; GoogleTest's macros look like functions; cpp.scm names those tests.
(function_definition
  declarator: (_) @declarator
  (#not-match? @declarator "^(TYPED_)?TEST(_[FP])?[(]")) @function
(declaration declarator: (init_declarator "=") @declarator) @variable
(struct_specifier name: (_) @declarator body: (_)) @struct
(union_specifier name: (_) @declarator body: (_)) @struct
(enum_specifier name: (_) @declarator body: (_)) @enum
(type_definition type: (struct_specifier body: (_)) declarator: (_) @declarator) @struct
(type_definition type: (enum_specifier body: (_)) declarator: (_) @declarator) @enum
(type_definition declarator: (_) @declarator) @type
(preproc_function_def name: (identifier) @name) @macro
; One with no value is an include guard or a switch.
(preproc_def name: (identifier) @name value: (_)) @constant
