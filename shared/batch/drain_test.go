package batch

import (
	"context"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestALoneItemGoesAtOnceAndWaitingOnesTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue, proceed := make(chan int, 10), make(chan struct{})
		var got [][]int
		go Drain(t.Context(), queue, 1, 3, func(items []int) {
			got = append(got, slices.Clone(items))
			<-proceed
		})
		queue <- 0
		synctest.Wait()
		for i := range 4 {
			queue <- 1 + i
		}
		close(proceed)
		synctest.Wait()
		if want := [][]int{{0}, {1, 2, 3}, {4}}; !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestWorkersAreBoundedAndFinishBeforeDrainReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		queue, proceed, returned := make(chan int, 5), make(chan struct{}), make(chan struct{}, 1)
		for i := range cap(queue) {
			queue <- i
		}
		go func() {
			Drain(ctx, queue, 2, 1, func([]int) { <-proceed })
			returned <- struct{}{}
		}()
		if synctest.Wait(); len(queue) != 4 {
			t.Errorf("%d items wait behind a batch that has just begun", len(queue))
		}
		time.Sleep(10 * overlap) // of the bubble's clock
		stop()
		synctest.Wait()
		if len(queue) != 3 || len(returned) != 0 {
			t.Errorf("with two busy workers, %d items wait and Drain returned %d times", len(queue), len(returned))
		}
		close(proceed)
		<-returned
	})
}
