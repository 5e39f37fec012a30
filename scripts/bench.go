package main

func bench(args []string) error {
	if err := build(); err != nil {
		return err
	}
	return command("go", append([]string{"run", "./hostbridge/test/bench"}, args...)...).Run()
}
