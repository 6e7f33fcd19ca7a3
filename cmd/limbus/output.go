package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// printf writes a result to standard output. Cobra's own Printf does not: it
// falls back to standard error.
func printf(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintf(cmd.OutOrStdout(), format, args...)
}

// printJSON writes v to standard output as one line.
func printJSON(cmd *cobra.Command, v any) error {
	enc := json.NewEncoder(cmd.OutOrStdout())
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}

// warn writes one line to standard error.
func warn(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintf(cmd.ErrOrStderr(), "limbus: "+format+"\n", args...)
}

// progress is a bar on standard error, drawn only on a terminal. It is safe
// for concurrent use.
type progress struct{ bar *progressbar.ProgressBar }

func newProgress(cmd *cobra.Command, total int, label string) progress {
	w := cmd.ErrOrStderr()
	return progress{progressbar.NewOptions(total,
		progressbar.OptionSetWriter(w),
		progressbar.OptionSetVisibility(total > 1 && isTerminal(w)),
		progressbar.OptionSetDescription(label),
		progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)}
}

// Step counts one more item as done.
func (p progress) Step() { _ = p.bar.Add(1) }

// Set says how many items are done.
func (p progress) Set(done int) { _ = p.bar.Set(done) }

// Clear erases the bar so that a line can be printed; the next step redraws it.
func (p progress) Clear() { _ = p.bar.Clear() }

// Done erases the bar for good.
func (p progress) Done() { _ = p.bar.Finish() }

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
