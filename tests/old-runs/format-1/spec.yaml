command: sh train.sh {{x}}
matrix: {x: [1, 2, 3, 4]}
steps: 6
