package main

import (
	"github.com/spf13/cobra"

	"limbus/internal/demo"
)

func init() { register(newDemoCommand) }

func newDemoCommand() *cobra.Command {
	var options demo.Options
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Show a terminal at work, with no hardware",
		Long: `Enrols synthetic people, then runs the real daemon on a synthetic camera against
a Mosquitto of its own on loopback, and prints each visit with its MQTT event.
It drives no pins, touches no data of yours and leaves nothing behind.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Out = cmd.OutOrStdout()
			return demo.Run(cmd.Context(), options)
		},
	}
	cmd.Flags().BoolVar(&options.Loop, "loop", false, "keep visitors coming until Ctrl-C")
	return cmd
}
