; Comes before c.scm, which would take a named lambda for a plain variable.
(function_definition
  declarator: (function_declarator
    declarator: (identifier) @_macro
    parameters: (parameter_list . (parameter_declaration) @owner . (parameter_declaration) @name))
  (#any-of? @_macro "TEST" "TEST_F" "TEST_P" "TYPED_TEST" "TYPED_TEST_P")) @test
; The grammar reads a test of Catch2 or doctest as a call that lacks its `;`, and then a block.
((expression_statement
   (call_expression
     function: (identifier) @_macro
     arguments: (argument_list) @declarator) @signature) @test
 . (comment)* . (compound_statement) @body
 (#match? @_macro "^(CATCH_|DOCTEST_)?(TEMPLATE_(PRODUCT_|LIST_)?)?(TEST_CASE|SCENARIO)(_METHOD|_FIXTURE|_TEMPLATE)?$"))
; How the grammar reads `class EXPORTED Name { … }`.
(function_definition type: (class_specifier) declarator: (identifier) @name) @class
(declaration
  declarator: (init_declarator declarator: (identifier) @name value: (lambda_expression))) @function
(class_specifier name: (_) @declarator body: (_)) @class
(namespace_definition name: (_) @declarator) @module
(alias_declaration name: (type_identifier) @name) @type
(concept_definition name: (identifier) @name) @interface
