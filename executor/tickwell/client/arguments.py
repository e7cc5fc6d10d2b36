from tickwell.arguments import Arguments as Arguments
from tickwell.arguments import encode_arguments as encode_arguments
