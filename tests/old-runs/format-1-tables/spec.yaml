command: echo {{args}} >> launches
scenarios:
  arch: {table: arch.csv}
  python: {table: python.csv}
  rates: {table: rates.csv}
