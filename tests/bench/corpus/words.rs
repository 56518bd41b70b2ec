//! Something for rustc to optimise: it counts words in several collections.
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, VecDeque};
use std::fmt::Debug;
use std::hash::Hash;
use std::io::Read;

fn count<T: Ord + Hash + Clone + Debug>(items: impl Iterator<Item = T>) {
    let mut items: Vec<T> = items.collect();
    let mut counts: HashMap<T, usize> = HashMap::new();

    items.sort();
    for item in &items {
        *counts.entry(item.clone()).or_default() += 1;
    }
    println!("{:?}", counts.iter().collect::<BTreeMap<_, _>>());
    println!("{:?}", items.iter().collect::<BTreeSet<_>>());
    println!("{:?}", items.iter().collect::<VecDeque<_>>());
    println!("{:?}", BinaryHeap::from(items).into_sorted_vec());
}

fn main() {
    let mut text = String::new();

    std::io::stdin().read_to_string(&mut text).unwrap();
    count(text.split_whitespace());
    count(text.lines().map(String::from));
    count(text.chars());
}
