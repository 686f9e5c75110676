package fabrics

// offer keeps the first of a client's failures, in a channel with room for one.
func offer(failures chan<- error, err error) {
	if err == nil {
		return
	}
	select {
	case failures <- err:
	default:
	}
}

func poll(failures <-chan error) error {
	select {
	case err := <-failures:
		return err
	default:
		return nil
	}
}
