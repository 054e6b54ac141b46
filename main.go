// Transport moves configuration from one environment's SQL database to another's.
package main

import (
	"os"

	"transport/internal/cli"
)

func main() { os.Exit(cli.Main(cli.Options{})) }
