// The default ids hash absolute paths, so each clone would build a different bundle.
module.exports = { optimization: { moduleIds: 'natural', chunkIds: 'natural' } };
