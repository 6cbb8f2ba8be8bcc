# Times a script on two commits of its repository. Judge the second with:
#   onward compare gate.yaml --by revision --baseline main
command: python3 bench.py {{words}}
matrix:
  words: [100000, 400000]
metrics:
  time_s: {regex: 'took (\S+) s', goal: min}    # read from what the script prints
revisions: [main, HEAD]                         # each runs in a checkout of its own
repeat: {min: 4, max: 10, precision: 5%}        # more repeats while the mean is uncertain
order: shuffled
