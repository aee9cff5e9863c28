import type { Grammar } from '../outline/grammar.ts';

const BUILT_INS = `ArithmeticError AssertionError AttributeError BaseException BaseExceptionGroup BlockingIOError BrokenPipeError
ConnectionAbortedError ConnectionError ConnectionRefusedError ConnectionResetError DeprecationWarning EOFError Ellipsis Exception
ExceptionGroup FileExistsError FileNotFoundError FutureWarning GeneratorExit IOError ImportError IndexError InterruptedError
IsADirectoryError KeyError KeyboardInterrupt LookupError MemoryError ModuleNotFoundError NameError NotImplemented
NotImplementedError OSError OverflowError PermissionError RecursionError ResourceWarning RuntimeError RuntimeWarning
StopAsyncIteration StopIteration SyntaxError SystemError SystemExit TimeoutError TypeError UnboundLocalError UnicodeDecodeError
UnicodeEncodeError UnicodeError UserWarning ValueError Warning ZeroDivisionError __doc__ __file__ __import__ __name__ abs aiter
all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile complex delattr dict dir divmod
enumerate eval exec exit faultcase filter float format frozenset getattr globals hasattr hash help hex id input int isinstance
issubclass iter len list locals map max memoryview min next object oct open ord pow print property quit range repr reversed round
set setattr slice sorted staticmethod str sum super tuple type vars zip`;

export const grammar: Grammar = {
  name: 'python',
  builtIns: new Set(BUILT_INS.split(/\s+/)),
  functions: ['function_definition', 'lambda'],
  classes: ['class_definition'],
  bindings:
    `assignment.left named_expression.name for_statement.left for_in_clause.left as_pattern_target.* parameters.*
    lambda_parameters.* function_definition.name class_definition.name import_statement.name import_from_statement.name
    aliased_import.alias case_pattern.*`.split(/\s+/),
  labels: ['attribute.attribute', 'keyword_argument.name', 'global_statement.*', 'nonlocal_statement.*'],
  patterns: {
    pattern_list: undefined,
    tuple_pattern: undefined,
    list_pattern: undefined,
    list_splat_pattern: undefined,
    dictionary_splat_pattern: undefined,
    dotted_name: undefined,
    typed_parameter: 'type',
    default_parameter: 'value',
    typed_default_parameter: 'type value',
  },
  typedInput: /^(input|sys\.stdin|(getpass\.)?getpass)$/m,
};
