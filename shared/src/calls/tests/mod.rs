mod edges;
mod trees;
