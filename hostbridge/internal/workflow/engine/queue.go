package engine

import "container/heap"

// queue gives back items by rank, lowest first, and those of one rank in the order that they came.
type queue[T any] struct {
	items  []ranked[T]
	pushed int
}

type ranked[T any] struct {
	rank  int64
	order int
	item  T
}

func (q *queue[T]) push(rank int64, item T) {
	q.pushed++
	q.items = append(q.items, ranked[T]{rank, q.pushed, item})
	heap.Fix(q, len(q.items)-1)
}

func (q *queue[T]) pop() T {
	first := q.first()
	heap.Pop(q)
	return first.item
}

func (q *queue[T]) first() ranked[T] { return q.items[0] }

// The rest implements [heap.Interface]. Items are not passed through it, which would allocate for each.

func (q *queue[T]) Len() int      { return len(q.items) }
func (q *queue[T]) Swap(i, j int) { q.items[i], q.items[j] = q.items[j], q.items[i] }
func (q *queue[T]) Less(i, j int) bool {
	a, b := &q.items[i], &q.items[j]
	return a.rank < b.rank || a.rank == b.rank && a.order < b.order
}
func (q *queue[T]) Push(any) { panic("use push") }
func (q *queue[T]) Pop() any {
	last := len(q.items) - 1
	q.items[last], q.items = ranked[T]{}, q.items[:last]
	return nil
}
