void quicksort(int a[], int lo, int hi)
{
    if (lo >= hi) return;
    int pivot = a[hi], i = lo;
    for (int j = lo; j < hi; j++)
        if (a[j] < pivot) { int t = a[i]; a[i] = a[j]; a[j] = t; i++; }
    a[hi] = a[i];
    a[i] = pivot;
    quicksort(a, lo, i - 1);
    quicksort(a, i + 1, hi);
}
