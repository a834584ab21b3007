<w:body xmlns:w="word"><w:p><w:r><w:t>Pipe</w:t><w:tab/></w:r></w:p></w:body>
